"""From a team's labelled runs to a new judge, with proof of whether it is better."""
