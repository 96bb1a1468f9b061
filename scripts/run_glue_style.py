"""Train, evaluate and predict with SyLSTM or VGCN-BERT, in the manner of transformers' run_glue.py.

accelerate launch scripts/run_glue_style.py --model_type sylstm --task_name olid-a \\
    --data_dir data --output_dir out --do_train --do_eval --do_predict
"""

import sys

from hf_offensive.errors import USER_ERRORS
from hf_offensive.training.run import main

if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except USER_ERRORS as error:
        sys.exit(f"Error: {error}")
