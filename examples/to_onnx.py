"""A plain model as an ONNX file, for any runtime. It needs `pip install onnx onnxscript`.

python -m examples.to_onnx runs/mlp-1 mlp.onnx
"""

import sys

import torch

import agents
import gin_env

module = agents.load_model(sys.argv[1])  # Import the module that registers your own model first.
env = gin_env.env(version=1)
env.reset(seed=0)
inputs = env.last()[0]["observation"][None].repeat(2, axis=0)
if hasattr(module, "make_features"):  # It is NumPy, so it stays outside the file.
    inputs = module.make_features(inputs)
torch.onnx.export(
    module,
    (torch.as_tensor(inputs).float(),),
    sys.argv[2],
    dynamic_shapes=[{0: "batch"}],
    dynamo=True,
    external_data=False,
)
