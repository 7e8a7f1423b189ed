#!/bin/sh
#SBATCH --job-name=branin
#SBATCH --array=1-4
#SBATCH --time=01:00:00
#SBATCH --requeue
#
# From this folder: ASKTELL_SERVER=http://HOST:8080 sbatch slurm.sh
# Each task creates the study or finds it, and works until its budget is spent.
# A task that is requeued has the same name, so it takes up its unfinished trial.
exec asktell run branin.toml --server "${ASKTELL_SERVER:?}" \
    --name "slurm-$SLURM_ARRAY_JOB_ID-$SLURM_ARRAY_TASK_ID" \
    -- python3 branin.py '{x}' '{y}'
