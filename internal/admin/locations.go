package admin

import (
	"cmp"
	"slices"
	"strings"

	"github.com/shop/shop/internal/stock"
)

// locations are all of a shop's. Pages mention them only if there are several.
type locations []stock.Location

// Several reports whether there is more than main.
func (all locations) Several() bool { return len(all) > 1 }

// Name gives a location's name, with its code if another has the same name.
func (all locations) Name(code string) string {
	i := slices.IndexFunc(all, func(l stock.Location) bool { return l.Code == code })
	switch {
	case i < 0:
		return code
	case slices.ContainsFunc(all, func(l stock.Location) bool { return l.Name == all[i].Name && l.Code != code }):
		return all[i].Name + " (" + code + ")"
	}
	return all[i].Name
}

// Choices are the locations, for a field.
func (all locations) Choices() []choice {
	choices := make([]choice, len(all))
	for i, l := range all {
		choices[i] = choice{l.Code, all.Name(l.Code)}
	}
	return choices
}

// Field is the input "location", with a code chosen, or none.
func (all locations) Field(label, code string) field {
	return field{ID: "location", Name: "location", Label: label, Value: code, Required: true, Choices: all.Choices()}
}

type locationsPage struct {
	Locations locations
	Form      form
}

func (a *Admin) showLocations(r *request) error { return a.renderLocations(r, form{}) }

func (a *Admin) renderLocations(r *request, f form) error {
	all, err := a.Inventory.Locations(r.ctx())
	if err == nil {
		r.render("locations", locationsPage{all, f})
	}
	return err
}

func (a *Admin) addLocation(r *request) error {
	d := decoder{Values: r.posted()}
	added := stock.Location{Name: d.line("name")}
	added.Code = cmp.Or(d.line("code"), strings.Join(strings.Fields(strings.ToLower(added.Name)), "-"))
	if refusal := a.Inventory.AddLocation(r.ctx(), added); refusal != nil {
		all, err := a.Inventory.Locations(r.ctx())
		if err != nil || !slices.Contains(all, added) { // otherwise the form was sent twice
			return a.renderLocations(r, r.refused(refusal))
		}
	}
	r.redirect("/admin/settings/locations", "The location is added. Receive, count or transfer stock there on each product's page.")
	return nil
}
