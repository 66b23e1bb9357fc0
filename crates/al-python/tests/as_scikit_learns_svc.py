"""A pytest plugin that runs scikit-learn's own tests of `SVC` on ours."""

import inspect
import re

import pytest
from sklearn import svm

import al_learn

svm.SVC = al_learn.SVC

# Why each test that fails does so.
FAILURES = {
    r"test_svc\[.*-sigmoid-.*": "the sigmoid kernel is refused",
    r"test_(sparse_)?precomputed.*": "precomputed kernels are refused",
    r".*(custom|callable)_kernel.*": "callable kernels are refused",
    r"test_timeout.*|test_libsvm_convergence_warnings.*": "it uses a callable kernel",
    r"test_sparse_decision_function.*": "it asks for seven digits, and float32 kernels give six",
    r"test_tweak_params|test_svc_raises_error_internal_representation": "it alters private attributes",
    r"test_svc_nonfinite_params.*": "the ValueError has other words",
    r"test_probability_raises_futurewarning.*": "`probability` is not deprecated",
    r"test_svc_nusvc_probA_probB_deprecated.*": "there are no Platt parameters",
}


def pytest_collection_modifyitems(items):
    items[:] = filter(is_about_svc, items)
    for item in items:
        for pattern, reason in FAILURES.items():
            if re.fullmatch(pattern, item.name):
                item.add_marker(pytest.mark.xfail(reason=reason, strict=True))


def is_about_svc(item):
    parameters = getattr(item, "callspec", None)
    kinds = {
        it if isinstance(it, type) else type(it) for it in (parameters.params.values() if parameters else [])
    }
    is_for_another = any(kind.__module__.startswith("sklearn.svm") for kind in kinds)
    return not is_for_another and re.search(r"\bsvm\.SVC\b", inspect.getsource(item.function))
