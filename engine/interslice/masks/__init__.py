"""Binary masks, stored slice by slice, and the label volumes that they are merged into."""
