package app

import "context"

func (a *App) mountAdmin(context.Context) error { return nil }

// FirstAdminLink gives the path of a one-use link into the admin pages, if one should be shown at start.
func (a *App) FirstAdminLink(context.Context) (string, error) { return "", nil }
