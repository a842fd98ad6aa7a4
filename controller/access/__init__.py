"""Who may reach the service, and what each may do."""
