"""What `al train` and `al predict` do, as a pandas script.

    whole_process.py train PEER DATA MODEL C GAMMA
    whole_process.py predict PEER DATA MODEL OUT
"""

import pickle
import sys

import pandas as pd

command, peer, data, model_file, *rest = sys.argv[1:]
table = pd.read_csv(data)
labels = table.pop("label")
features = table.to_numpy("float32" if peer == "oneDAL" else "float64")

if command == "train":
    from speed import svc

    mean, deviation = features.mean(0), features.std(0)
    model = svc(peer, C=float(rest[0]), gamma=float(rest[1])).fit((features - mean) / deviation, labels)
    with open(model_file, "wb") as file:
        pickle.dump((mean, deviation, model), file)
else:
    with open(model_file, "rb") as file:
        mean, deviation, model = pickle.load(file)
    predictions = pd.Series(model.predict((features - mean) / deviation), name="prediction")
    predictions.to_csv(rest[0], index_label="id")
