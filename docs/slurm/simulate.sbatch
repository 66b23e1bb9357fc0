#!/bin/bash
# Runs one shard of `al simulate` for each task of a job array; see docs/clusters.md.
#
#   sbatch --array=1-8 simulate.sbatch OUT DATA [options of al simulate]
#
#SBATCH --job-name=al-simulate
#SBATCH --output=al-simulate-%A-%a.log
#SBATCH --requeue
set -euo pipefail

if [[ $# -lt 2 || -z ${SLURM_ARRAY_TASK_ID:-} ]]; then
    echo "usage: sbatch --array=1-N simulate.sbatch OUT DATA [options of al simulate]" >&2
    exit 2
fi
out=$1
shift

# A repeat of some tasks must still know how many shards the whole run has.
shards=${SHARDS:-$SLURM_ARRAY_TASK_MAX}

exec "${AL:-al}" simulate "$@" \
    --shard "$SLURM_ARRAY_TASK_ID/$shards" \
    --threads "${SLURM_CPUS_PER_TASK:-1}" \
    --output "$out/shard-$SLURM_ARRAY_TASK_ID"
