#!/bin/bash
#SBATCH --job-name=harvest
#SBATCH -p plum --gres=gpu:1 # one is enough
#SBATCH -c2 --mem 4G
#SBATCH --time=1:30:00
#SBATCH --mail-user=quince@example.org --output=/home/quince/out
module load ladder
sleep 20m
