package admin

import (
	"bytes"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/page"
)

const picturesPath = "/pictures/"

// MountPictures serves the uploaded pictures to everyone.
func MountPictures(router gin.IRoutes, pictures *catalog.Pictures) {
	router.Match([]string{http.MethodGet, http.MethodHead}, picturesPath+":name", func(c *gin.Context) {
		page.SetHeaders(c)
		content, err := pictures.Get(c.Request.Context(), c.Param("name"))
		if err != nil {
			problem := page.Explain(c, err)
			c.String(problem.Status, "%s\n", problem.Message)
			return
		}
		c.Header("Content-Type", http.DetectContentType(content)) // one of the four that Add takes
		c.Header("Cache-Control", "public, max-age=31536000, immutable")
		c.Header("ETag", `"`+c.Param("name")+`"`)
		http.ServeContent(c.Writer, c.Request, "", time.Time{}, bytes.NewReader(content))
	})
}
