#!/bin/bash
# Runs one stage of a job as a Slurm array, for those who write their own batch
# files; `fmriprep-go slurm` does the same without one. Submit it like this:
#
#   job=(clips --config job.yaml) tasks=32
#   fmriprep-go task --stage claim -- "${job[@]}"
#   after=()
#   for stage in $(fmriprep-go task --list-stages -- "${job[@]}" | tail -n +2); do
#     [[ $stage == finish ]] && tasks=1
#     id=$(sbatch --parsable "${after[@]}" --array=0-$((tasks - 1)) example.sbatch "$stage" "$tasks" "${job[@]}")
#     after=(--dependency="afterany:${id%%;*}")
#   done
#
# Use afterany: each stage checks the receipts of the one before, while afterok
# would leave the chain pending for ever after one failure.
#
#SBATCH --job-name=fmriprep-go
#SBATCH --cpus-per-task=4
#SBATCH --mem=2G
#SBATCH --time=1:00:00
#SBATCH --output=fmriprep-go-%A_%a.log
#SBATCH --open-mode=append
set -euo pipefail

# The number of tasks is an argument, since SLURM_ARRAY_TASK_COUNT changes when
# only some indices are submitted again.
stage=$1 tasks=$2
shift 2

# exec lets Slurm's signals reach the program.
exec fmriprep-go task --stage "$stage" --index "$SLURM_ARRAY_TASK_ID" --tasks "$tasks" -- "$@"
