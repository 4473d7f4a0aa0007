package admin

import (
	"errors"
	"net/url"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/page"
	"github.com/shop/shop/internal/sheet"
	"github.com/shop/shop/internal/upload"
)

const filesPath = "/admin/files"

type filesPage struct {
	Problems upload.NoteList
	Recent   []upload.Upload
}

// MaxFile is the size limit, in bytes and in MiB.
func (filesPage) MaxFile() [2]int { return [2]int{sheet.MaxBytes, sheet.MaxBytes >> 20} }

func (a *Admin) showFiles(r *request) error { return a.renderFiles(r, nil) }

// renderFiles shows why a file was refused, if one was.
func (a *Admin) renderFiles(r *request, refusal error) (err error) {
	var p filesPage
	if problems, ok := errors.AsType[sheet.Problems](refusal); ok {
		p.Problems = upload.ProblemList(problems)
		refusal = fault.New(fault.InvalidRequest, "nothing was imported. Correct the file as listed below, and upload it again")
	}
	if refusal != nil {
		r.explain(refusal)
	}
	if p.Recent, err = a.Uploads.Recent(r.ctx()); err != nil {
		return err
	}
	r.render("files", p)
	return nil
}

func (a *Admin) uploadFile(r *request) error {
	file, header, err := r.c.Request.FormFile("file")
	if err != nil {
		return a.renderFiles(r, fault.New(fault.InvalidRequest, "choose a file first"))
	}
	defer file.Close()
	id, err := a.Uploads.Add(r.ctx(), header.Filename, file)
	if err != nil {
		return a.renderFiles(r, err)
	}
	page.Redirect(r.c, previewPath(id, sheet.Options{HideNew: true}))
	return nil
}

func previewPath(id string, opts sheet.Options) string {
	return filesPath + "/" + url.PathEscape(id) + "?" + encodeOptions(opts)
}

func encodeOptions(opts sheet.Options) string {
	query := url.Values{"stock": {string(opts.Stock)}}
	if opts.HideNew {
		query.Set("hide", "on")
	}
	return query.Encode()
}

func decodeOptions(values url.Values) sheet.Options {
	return sheet.Options{Stock: sheet.StockMode(values.Get("stock")), HideNew: values.Get("hide") != ""}
}

type importPage struct {
	upload.Upload // before it is confirmed, its Report is the preview
	Options       sheet.Options
	Previewed     string
	AddedAt       time.Time // when the same file was last added to stock, if it was
}

// showImport is the preview of an upload, then its progress, and then its report.
func (a *Admin) showImport(r *request) (err error) {
	var p importPage
	if p.Upload, err = a.Uploads.Get(r.ctx(), r.c.Param("id")); err != nil {
		return err
	}
	if p.State != upload.Ready {
		r.render("import", p)
		return nil
	}
	p.Options = decodeOptions(r.c.Request.URL.Query())
	p.Previewed = encodeOptions(p.Options)
	if p.AddedAt, err = a.Uploads.LastAdded(r.ctx(), p.Upload); err != nil {
		return err
	}
	p.Report, err = a.Uploads.Preview(r.ctx(), p.Upload, p.Options)
	if _, ok := errors.AsType[sheet.Problems](err); ok {
		return a.renderFiles(r, err)
	} else if err != nil {
		r.explain(err)
	}
	r.render("preview", p)
	return nil
}

func (a *Admin) confirmImport(r *request) error {
	id, opts := r.c.Param("id"), decodeOptions(r.posted())
	if encodeOptions(opts) != r.posted().Get("previewed") {
		r.redirect(previewPath(id, opts), "Nothing is imported yet. This is the preview for your new choices.")
		return nil
	}
	opts.Actor = r.Merchant.Name
	if err := a.Uploads.Confirm(r.ctx(), id, opts); err != nil {
		return err
	}
	page.Redirect(r.c, filesPath+"/"+url.PathEscape(id))
	return nil
}
