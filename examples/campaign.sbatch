#!/bin/bash
# A week's campaign on 64 GPUs. A shard that is preempted or requeued resumes where it was.
#SBATCH --array=1-64
#SBATCH --gpus=1
#SBATCH --cpus-per-task=16
#SBATCH --time=7-01:00:00
#SBATCH --requeue

coopref fuzz --device vulkan --device cuda --strict --seed 1 --time 7d --out week \
  --shard "$SLURM_ARRAY_TASK_ID/64" --jobs "$SLURM_CPUS_PER_TASK"
status=$?

# 5 is a wedged GPU or a full disk. Another node may do better, but not for ever.
if ((status == 5 && ${SLURM_RESTART_COUNT:-0} < 10)); then
  scontrol requeue "$SLURM_JOB_ID"
fi
exit $status
