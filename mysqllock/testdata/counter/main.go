// Command counter raises a counter under the lock, with a read and a write that would lose updates without it.
package main

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/shop/shop/mysqllock"
)

func main() {
	ctx := context.Background()
	db, err := sql.Open("mysql", os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	if err := mysqllock.CreateTables(ctx, db); err != nil {
		log.Fatal(err)
	}
	locker := mysqllock.New(db)
	for range 25 {
		err := locker.Do(ctx, "counter", mysqllock.Options{Kind: mysqllock.Kind(os.Args[2]), Wait: time.Minute}, func(ctx context.Context) error {
			var count, token int64
			if err := db.QueryRowContext(ctx, "SELECT n, token FROM counter").Scan(&count, &token); err != nil {
				return err
			}
			if mysqllock.Token(ctx) <= token {
				return fmt.Errorf("token %d came after %d", mysqllock.Token(ctx), token)
			}
			time.Sleep(time.Millisecond)
			_, err := db.ExecContext(ctx, "UPDATE counter SET n = ?, token = ?", count+1, mysqllock.Token(ctx))
			return err
		})
		if err != nil {
			log.Fatal(err)
		}
	}
}
