package admin

import (
	"errors"
	"net/url"
	"slices"
	"time"

	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/page"
	"github.com/shop/shop/internal/sheet"
	"github.com/shop/shop/internal/stock"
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
	page.Redirect(r.c, previewPath(id, upload.Choices{Options: sheet.Options{HideNew: true}}))
	return nil
}

func previewPath(id string, choices upload.Choices) string {
	return filesPath + "/" + url.PathEscape(id) + "?" + encodeChoices(choices)
}

func encodeChoices(choices upload.Choices) string {
	query := url.Values{"stock": {string(choices.Stock)}}
	if choices.HideNew {
		query.Set("hide", "on")
	}
	if choices.Conflicts != sheet.Nobody {
		query.Set("conflicts", string(choices.Conflicts))
	}
	if choices.Location != "" {
		query.Set("location", choices.Location)
	}
	if !choices.AsOf.IsZero() {
		query.Set("as_of", formatWallClock(choices.AsOf, time.UTC))
		query.Set("time_zone", "UTC")
	}
	for _, column := range choices.Columns {
		query.Add("column", column.String())
	}
	return query.Encode()
}

func decodeChoices(values url.Values) (upload.Choices, error) {
	choices := upload.Choices{Options: sheet.Options{
		Stock: sheet.StockMode(values.Get("stock")), HideNew: values.Get("hide") != "", Conflicts: sheet.Winner(values.Get("conflicts")),
	}}
	if choices.Stock != sheet.Keep {
		choices.Location = values.Get("location")
	}
	if text := values.Get("as_of"); text != "" && choices.Stock == sheet.Count {
		zone, err := auth.ParseZone(values.Get("time_zone"))
		if err != nil {
			return choices, err
		}
		if choices.AsOf, err = parseWallClock("as_of", text, zone); err != nil {
			return choices, err
		}
	}
	for _, text := range values["column"] {
		if text == "" {
			continue
		}
		var column sheet.Column
		if err := column.UnmarshalText([]byte(text)); err != nil {
			return choices, fault.Invalid("column", "%v", err)
		}
		choices.Columns = append(choices.Columns, column)
	}
	return choices, nil
}

type importPage struct {
	upload.Upload
	Preview   upload.Preview
	Problems  upload.NoteList
	Choices   upload.Choices
	Previewed string
	Locations []stock.Location
	AsOf      string    // the chosen time, in the merchant's zone
	AddedAt   time.Time // when the same file was last added to stock, if it was
}

// Chose reports whether the merchant chose that header for that field.
func (p importPage) Chose(field, header string) bool {
	return slices.Contains(p.Choices.Columns, sheet.Column{Field: field, Header: header})
}

// ChoseFor reports whether the merchant chose any header for the field, or none.
func (p importPage) ChoseFor(field string) bool {
	return slices.ContainsFunc(p.Choices.Columns, func(c sheet.Column) bool { return c.Field == field })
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
	if p.Choices, err = decodeChoices(r.c.Request.URL.Query()); err != nil {
		return err
	}
	p.Previewed, p.AsOf = encodeChoices(p.Choices), formatWallClock(p.Choices.AsOf, r.Merchant.Zone)
	if p.Locations, err = a.Inventory.Locations(r.ctx()); err != nil {
		return err
	}
	if p.AddedAt, err = a.Uploads.LastAdded(r.ctx(), p.Upload); err != nil {
		return err
	}
	p.Preview, err = a.Uploads.Preview(r.ctx(), p.Upload, p.Choices)
	if problems, ok := errors.AsType[sheet.Problems](err); ok {
		p.Problems = upload.ProblemList(problems)
		err = fault.New(fault.InvalidRequest, "the file cannot be imported yet. Say which column is which, or correct the file and upload it again")
	}
	if err != nil {
		r.explain(err)
	}
	r.render("preview", p)
	return nil
}

func (a *Admin) confirmImport(r *request) error {
	choices, err := decodeChoices(r.posted())
	if err != nil {
		return err
	}
	file, err := a.Uploads.Get(r.ctx(), r.c.Param("id"))
	if err != nil {
		return err
	}
	if encodeChoices(choices) != r.posted().Get("previewed") {
		r.redirect(previewPath(file.ID, choices), "Nothing is imported yet. This is the preview for your new choices.")
		return nil
	}
	if file.State == upload.Ready && choices.Conflicts == sheet.FileWins {
		now, err := a.Uploads.Preview(r.ctx(), file, choices)
		if err != nil {
			return err
		}
		if now.ConflictsDigest != r.posted().Get("conflicts_shown") {
			r.redirect(previewPath(file.ID, choices), "Nothing is imported yet. Someone changed these products again: look at their values first.")
			return nil
		}
		choices.ShownConflicts = now.ConflictKeys
	}
	choices.Actor = r.Merchant.Name
	if err := a.Uploads.Confirm(r.ctx(), file.ID, choices); err != nil {
		return err
	}
	page.Redirect(r.c, filesPath+"/"+url.PathEscape(file.ID))
	return nil
}
