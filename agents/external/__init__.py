"""Users' own agents, behind one boundary for their failures."""
