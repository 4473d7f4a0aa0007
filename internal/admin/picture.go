package admin

import (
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
		picture, err := pictures.Open(c.Request.Context(), c.Param("name"), c.Query("size"))
		if err != nil {
			problem := page.Explain(c, err)
			c.String(problem.Status, "%s\n", problem.Message)
			return
		}
		if !picture.StandsIn {
			c.Header("Cache-Control", "public, max-age=31536000, immutable")
		}
		c.Header("ETag", `"`+picture.Tag+`"`)
		// With no name it takes the type from the content, which is one of the four that Add takes.
		http.ServeContent(c.Writer, c.Request, "", time.Time{}, picture)
	})
}
