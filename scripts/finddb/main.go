// Finddb prints the flavor and path of the database server that shop would
// start, so that scripts need no search of their own.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/shop/shop/internal/localdb"
)

func main() {
	bin, err := localdb.Find(context.Background())
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println(bin.Flavor, bin.Path)
}
