"""The actions that menus, toolbars and shortcuts offer."""
