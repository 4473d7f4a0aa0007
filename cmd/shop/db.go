package main

type dbCommand struct{}
