package api_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/event"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func specSchemas(t *testing.T) openapi3.Schemas {
	t.Helper()
	spec, err := openapi3.NewLoader().LoadFromData(api.Spec)
	if err != nil {
		t.Fatal(err)
	}
	return spec.Components.Schemas
}

// enumOf gives the values of some schemas, each after prefix, sorted.
func enumOf(prefix string, schemas ...*openapi3.SchemaRef) (values []string) {
	for _, schema := range schemas {
		for _, value := range schema.Value.Enum {
			values = append(values, prefix+fmt.Sprint(value))
		}
	}
	return slices.Sorted(slices.Values(values))
}

func TestTheFileHasEveryEventTypeAndErrorCode(t *testing.T) {
	schemas := specSchemas(t)
	if got, want := enumOf("", schemas["EventType"].Value.OneOf...), slices.Sorted(slices.Values(event.Types)); fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("the file has the types %v, and the feed %v", got, want)
	}
	if got, want := enumOf("", schemas["OrderEventType"]), enumOf("order.", schemas["Event"].Value.Properties["kind"]); !slices.Equal(got, want) {
		t.Errorf("orders' events are %v, and their history has %v", got, want)
	}
	source, err := os.ReadFile("../fault/fault.go")
	var codes []string
	for _, match := range regexp.MustCompile(`Code = "(\w+)"`).FindAllSubmatch(source, -1) {
		codes = append(codes, string(match[1]))
	}
	if got := enumOf("", schemas["ErrorCode"]); err != nil || !slices.Equal(got, slices.Sorted(slices.Values(codes))) {
		t.Errorf("the file has the codes %v, and the shop %v (%v)", got, codes, err)
	}
}

const typeScriptClient = `import createClient from "openapi-fetch";
import type { components, paths } from "./shop";
type Schemas = components["schemas"];

export async function poll(cursor: string): Promise<string> {
  const { data, error } = await createClient<paths>().GET("/events", { params: { query: { cursor, type: ["order.paid"] } } });
  if (error) {
    // @ts-expect-error: there is no such code
    if (error.code === "cursor_lost") return cursor;
    return error.code === "cursor_expired" ? "latest" : cursor;
  }
  for (const item of data.items) {
    if (item.type === "product.stock_changed") item.data.short satisfies number;
    if (item.type === "order.paid") item.data.total satisfies number;
    // @ts-expect-error: an alert has no total
    if (item.type === "product.low_stock") item.data.total;
  }
  return data.next;
}
`

func TestAGeneratedTypeScriptClientCompiles(t *testing.T) {
	t.Parallel()
	shop := shoptest.Start(t, testdb.DSN(t))
	shop.AddProduct("A", 1)
	shop.Step("", shop.Place("", shoptest.Cart("ada", "A")).Order().ID, "pay", api.Payment{Reference: "first"})
	var client strings.Builder
	fmt.Fprintf(&client, "%sexport const feed: Schemas['FeedPage'] = %s;\n", typeScriptClient, shop.Do(shoptest.Call{Method: "GET", Path: "/events"}).Body)
	schemas := specSchemas(t)
	for _, name := range slices.Sorted(maps.Keys(schemas)) {
		if example := schemas[name].Value.Example; example != nil {
			text, err := json.Marshal(example)
			if err != nil {
				t.Fatal(err)
			}
			fmt.Fprintf(&client, "export const example%s: Schemas[%[1]q] = %s;\n", name, text)
		}
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	folder, modules := t.TempDir(), filepath.Join(cache, "shop/typescript-5.9.3-7.13.0-0.17.0/node_modules")
	for _, err := range []error{
		os.Symlink(modules, filepath.Join(folder, "node_modules")),
		os.WriteFile(filepath.Join(folder, "openapi.yaml"), api.Spec, 0o600),
		os.WriteFile(filepath.Join(folder, "client.ts"), []byte(client.String()), 0o600),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, command := range [][]string{
		{"openapi-typescript", "openapi.yaml", "--default-non-nullable=false", "-o", "shop.d.ts"},
		{"tsc", "--strict", "--noEmit", "--skipLibCheck", "--target", "es2022", "--module", "esnext", "--moduleResolution", "bundler", "client.ts"},
	} {
		cmd := exec.CommandContext(t.Context(), filepath.Join(modules, ".bin", command[0]), command[1:]...)
		cmd.Dir = folder
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s, which `scripts/install.sh test` installs: %v\n%s", command[0], err, output)
		}
	}
}
