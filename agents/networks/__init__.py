"""Neural networks: how they are named, stored, trained and played.

| Module                       | What it gives                                                |
|------------------------------|--------------------------------------------------------------|
| `card_net`                   | The champion's network, in plain torch. Start here.          |
| `policy`, `levels`           | A network as a player, and the levels that are made from one |
| `model`, `adapter`           | What the trainer asks of a model, and that for any module    |
| `registry`, `settings`       | Models, objectives and rewards by name, with their settings  |
| `config`, `checkpoint`       | A model's name and settings, and the file of its weights     |
| `building`                   | A model from its config or its checkpoint                    |
| `onnx_policy`, `onnx_export` | Playing an ONNX file, and writing one                        |
| `engineered`                 | The networks that read hand-made features                    |
"""
