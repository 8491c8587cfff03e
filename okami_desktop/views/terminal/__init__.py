"""Terminal agents in Office: their inspector, and the dialog that starts one."""
