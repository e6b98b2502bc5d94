"""External agents: users' own Python classes, and programs in any language.

Start at player.py. Every call into a user's code goes through boundary.py or process.py, which
turn any failure into an `AgentError`.
"""
