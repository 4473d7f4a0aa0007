package app

import "context"

func (a *App) openDemo(context.Context) error { return nil }
