package admin

import (
	"context"
	"errors"
	"mime/multipart"
	"net/http"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/page"
)

const picturesPath = "/pictures/"

// MountPictures serves the uploaded pictures to everyone.
func MountPictures(router gin.IRoutes, pictures *catalog.Pictures) {
	router.Match([]string{http.MethodGet, http.MethodHead}, picturesPath+":name", func(c *gin.Context) {
		page.SetHeaders(c)
		picture, err := pictures.Open(c.Request.Context(), c.Param("name"), c.Query("size"))
		if err != nil {
			page.RefuseAsText(c, err)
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

// storePictures stores the uploaded pictures and puts their addresses in the form, where they outlive a refusal.
func (a *Admin) storePictures(r *request, d *decoder) {
	if first := a.storeUploads(r, d, "picture_file", 1); len(first) > 0 {
		d.Set("picture", first[0])
	}
	if more := a.storeUploads(r, d, "more_picture_files", catalog.MaxPictures); len(more) > 0 {
		d.Set("more_pictures", strings.TrimSpace(d.line("more_pictures")+"\n"+strings.Join(more, "\n")))
	}
}

func (a *Admin) storeUploads(r *request, d *decoder, input string, most int) (addresses []string) {
	if r.c.Request.MultipartForm == nil {
		return nil
	}
	uploads := r.c.Request.MultipartForm.File[input]
	if len(uploads) > most {
		d.fail(fault.Invalid(input, "must be at most %d, not %d", most, len(uploads)))
		return nil
	}
	for _, upload := range uploads {
		name, err := a.storeUpload(r.ctx(), input, upload)
		if d.fail(err); err == nil {
			addresses = append(addresses, picturesPath+name)
		}
	}
	return addresses
}

func (a *Admin) storeUpload(ctx context.Context, input string, upload *multipart.FileHeader) (string, error) {
	file, err := upload.Open()
	if err != nil {
		return "", err
	}
	defer file.Close()
	name, err := a.Pictures.Add(ctx, file)
	if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Field != "" {
		err = fault.Invalid(input, "%s, which %.60q is not", strings.TrimPrefix(refusal.Detail, refusal.Field+" "), upload.Filename)
	}
	return name, err
}
