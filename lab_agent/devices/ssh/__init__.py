"""Linux boards, through ssh."""
