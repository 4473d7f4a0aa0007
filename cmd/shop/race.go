package main

import (
	"context"

	"shop/internal/app"
)

type raceCommand struct{}

// mountLab adds the lab page to a demo node. stop waits until a running race has dropped its database.
func mountLab(context.Context, *app.App) (stop func()) { return func() {} }
