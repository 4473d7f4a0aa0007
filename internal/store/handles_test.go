package store_test

import (
	"io/fs"
	"os"
	"reflect"
	"regexp"
	"testing"

	"github.com/shop/shop/internal/store"
)

func TestHandlesOfferOnlySafeQueries(t *testing.T) {
	queries := map[string]string{}
	folder := os.DirFS("../../db/queries")
	files, _ := fs.Glob(folder, "*.sql")
	for _, file := range files {
		text, err := fs.ReadFile(folder, file)
		if err != nil {
			t.Fatal(err)
		}
		for _, query := range regexp.MustCompile(`(?ms)^-- name: (\w+) (.*?);$`).FindAllStringSubmatch(string(text), -1) {
			queries[query[1]] = query[2]
		}
	}
	read, locks := regexp.MustCompile(`^:many\n(--.*\n)*SELECT `), regexp.MustCompile(`FOR UPDATE|FOR SHARE|LOCK IN SHARE MODE|GET_LOCK`)
	for method := range reflect.TypeFor[store.PlainReads]().Methods() {
		if query := queries[method.Name]; !read.MatchString(query) || locks.MatchString(query) {
			t.Errorf("%s is no plain read: %s", method.Name, query)
		}
	}
	write := regexp.MustCompile(`^:exec\n(--.*\n)*((INSERT|UPDATE|DELETE) |(?s:.*) FOR UPDATE( NOWAIT|\) AS locked)?$)`) // or a lock, whose result nobody reads
	for method := range reflect.TypeFor[store.BufferedWrites]().Methods() {
		if query := queries[method.Name]; !write.MatchString(query) {
			t.Errorf("%s is no write without a result: %s", method.Name, query)
		}
	}
}
