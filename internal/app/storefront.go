package app

import "context"

// StorefrontFlags keep one visitor from holding a sale hostage.
type StorefrontFlags struct{}

func (a *App) mountStorefront(context.Context) error { return nil }
