# Laid over the settings of a Hermes that Okami drives, so that no model approves for the user.
approvals:
  mode: manual
