package api

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/fault"
)

// queryNames has the query parameters that Spec gives each call, by its method and its route in Gin's notation.
var queryNames = sync.OnceValue(func() map[string][]string {
	spec, err := openapi3.NewLoader().LoadFromData(Spec)
	if err != nil {
		panic(err) // the file is embedded, and tested
	}
	names, toRoute := map[string][]string{}, strings.NewReplacer("{", ":", "}", "")
	for path, item := range spec.Paths.Map() {
		for method, operation := range item.Operations() {
			call := method + " " + Prefix + toRoute.Replace(path)
			for _, parameter := range slices.Concat(item.Parameters, operation.Parameters) {
				if parameter.Value.In == openapi3.ParameterInQuery {
					names[call] = append(names[call], parameter.Value.Name)
				}
			}
		}
	}
	return names
})

// emptyMeansDefault are the parameters that filter nothing, so that an empty one loses nothing.
var emptyMeansDefault = []string{"cursor", "strategy"}

// checkQuery refuses what would otherwise be dropped in silence: a filter that is lost lists everybody's orders.
func checkQuery(c *gin.Context) {
	if c.Request.URL.RawQuery == "" {
		return
	}
	query, err := url.ParseQuery(c.Request.URL.RawQuery)
	if err != nil {
		Refuse(c, fault.Invalid("query", "cannot be read; percent-encode its values"))
		return
	}
	known := queryNames()[c.Request.Method+" "+c.FullPath()]
	for name, values := range query {
		if !slices.Contains(known, name) {
			Refuse(c, fault.Invalid(fmt.Sprintf("%.100s", name), "is not a parameter of this call; %s lists them", docsPath))
			return
		}
		if slices.Contains(values, "") && !slices.Contains(emptyMeansDefault, name) {
			Refuse(c, fault.Invalid(name, "is empty; give it a value, or leave it out"))
			return
		}
	}
}
