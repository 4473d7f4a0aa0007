package main

import (
	"testing"

	"shop/internal/shoptest"
)

func TestMain(m *testing.M) { shoptest.Main(m) }
