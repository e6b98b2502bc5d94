"""Murray's levels and the other scripts."""
