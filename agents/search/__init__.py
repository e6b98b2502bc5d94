"""Search under hidden information: sample the hidden cards, and compare moves by rollouts.

| Module          | What it gives                                                       |
|-----------------|---------------------------------------------------------------------|
| `belief`        | A score for each hand that the opponent may hold                    |
| `sampling`      | Worlds: whole games, with the opponent's hand drawn by that score   |
| `payoffs`       | The ways that a hand can end, and each one's chance of winning      |
| `value_network` | How a hand will end, when both hands are known                      |
| `rollouts`      | Worlds played on for a few turns, and then valued by that network   |
| `elimination`   | A position's moves, compared in as many worlds as each one deserves |
| `player`        | The agent AGENT+search                                              |
| `stored`        | The files of the three parts that are fitted to data                |

The public functions are in `agents.worlds` and `agents.analysis`.
"""
