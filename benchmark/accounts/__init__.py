"""Who may read and write: roles, tokens and sign-ins."""
