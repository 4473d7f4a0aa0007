package page

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"net/http"
	"sync"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/web"
)

// digests has a digest of each file of web/static, by the path that serves it.
var digests = sync.OnceValue(func() map[string]string {
	all := map[string]string{}
	err := fs.WalkDir(web.Files, "static", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := web.Files.ReadFile(file)
		sum := sha256.Sum256(content)
		all["/"+file] = hex.EncodeToString(sum[:6])
		return err
	})
	if err != nil {
		panic(err) // the files are in the binary
	}
	return all
})

// Asset gives the URL of a file of web/static. The URL changes when the file does.
func Asset(name string) (string, error) {
	path := "/static/" + name
	digest, ok := digests()[path]
	if !ok {
		return "", fmt.Errorf("no asset is named %q", name)
	}
	return path + "?v=" + digest, nil
}

// MountAssets serves web/static under /static/. Call it once for a router.
func MountAssets(router gin.IRoutes) {
	router.Match([]string{http.MethodGet, http.MethodHead}, "/static/*name", serveAsset)
}

func serveAsset(c *gin.Context) {
	SetHeaders(c)
	path := c.Request.URL.Path
	digest, ok := digests()[path]
	if !ok {
		http.NotFound(c.Writer, c.Request)
		return
	}
	// In a rolling upgrade a page may ask an older node for a newer file, which must not be kept.
	switch c.Query("v") {
	case digest:
		c.Header("Cache-Control", "public, max-age=31536000, immutable")
	case "":
		c.Header("Cache-Control", "public, max-age=3600")
	}
	c.Header("ETag", `"`+digest+`"`)
	http.ServeFileFS(c.Writer, c.Request, web.Files, path)
}
