"""Django's database engines, each with the little that the lab adds."""
