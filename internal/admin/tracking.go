package admin

import (
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/english"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/sheet"
)

const trackingPath = "/admin/tracking"

type trackingPage struct {
	Locations locations
	Problems  sheet.Problems

	Parcels                []*sheet.Parcel
	Ship, Skipped, Refused int
	Plan                   string // the parcels that will ship, as JSON; empty once they have
}

func (a *Admin) shipper() sheet.Shipper {
	return sheet.Shipper{Orders: a.Orders, Inventory: a.Inventory, Catalog: a.Catalog}
}

func (a *Admin) showTracking(r *request) error { return a.renderTracking(r, trackingPage{}, nil) }

func (a *Admin) renderTracking(r *request, p trackingPage, refusal error) (err error) {
	if problems, ok := errors.AsType[sheet.Problems](refusal); ok {
		p.Problems = problems[:min(len(problems), sheet.MaxTrackingRows)]
		refusal = fault.New(fault.InvalidRequest, "nothing was shipped. Correct the file as listed below, and upload it again")
	}
	if refusal != nil {
		r.explain(refusal)
	}
	if p.Locations, err = a.Inventory.Locations(r.ctx()); err != nil {
		return err
	}
	p.Ship, p.Skipped, p.Refused = sheet.CountParcels(p.Parcels)
	r.render("tracking", p)
	return nil
}

// previewTracking says what each row of a file will do, and asks.
func (a *Admin) previewTracking(r *request) error {
	var p trackingPage
	file, _, err := r.c.Request.FormFile("file")
	if err != nil {
		return a.renderTracking(r, p, fault.New(fault.InvalidRequest, "choose a file first"))
	}
	defer file.Close()
	labels, err := sheet.ReadTracking(file)
	if err == nil {
		p.Parcels, err = a.shipper().Plan(r.ctx(), labels, strings.TrimSpace(r.posted().Get("carrier")), r.posted().Get("location"))
	}
	if err != nil {
		return a.renderTracking(r, p, err)
	}
	plan, err := json.Marshal(slices.DeleteFunc(slices.Clone(p.Parcels), func(p *sheet.Parcel) bool { return !p.Ships() }))
	p.Plan = string(plan)
	return a.renderTracking(r, p, err)
}

func (a *Admin) shipTracking(r *request) error {
	var parcels []*sheet.Parcel
	if json.Unmarshal([]byte(r.posted().Get("plan")), &parcels) != nil || len(parcels) > sheet.MaxTrackingRows || slices.Contains(parcels, nil) {
		return fault.New(fault.InvalidRequest, "the form is damaged; upload the file again")
	}
	if err := a.shipper().Ship(r.ctx(), parcels, r.Merchant.Name); err != nil {
		return err
	}
	if shipped, _, _ := sheet.CountParcels(parcels); shipped < len(parcels) {
		return a.renderTracking(r, trackingPage{Parcels: parcels}, nil)
	}
	r.redirect(trackingPath, "%s marked shipped.", english.Count(len(parcels), "order"))
	return nil
}
