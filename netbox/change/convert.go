package change

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ferrule/ferrule/internal/suggest"
	"github.com/ferrule/ferrule/netbox"
)

// values checks fields as a set spells them, and resolves their references.
func (p *planner) values(ctx context.Context, fs fields, given map[string]any) (state, error) {
	out := state{}
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(given)) {
		part, err := p.value(ctx, fs, name, given)
		if err != nil && !errors.Is(err, ErrInvalid) {
			return nil, err
		}
		errs = append(errs, err)
		for name, v := range part {
			if _, twice := out[name]; twice {
				errs = append(errs, invalidf("%s is given twice", name))
			}
			out[name] = v
		}
	}
	return out, errors.Join(errs...)
}

func (p *planner) value(ctx context.Context, fs fields, name string, given map[string]any) (state, error) {
	raw := given[name]
	f, known := fs.get(name)
	if pair, _ := fs.get(name + "_id"); pair.generic != "" {
		return p.genericValue(ctx, name, raw)
	}
	if base, ok := strings.CutSuffix(name, "_type"); ok {
		if pair, _ := fs.get(base + "_id"); pair.generic != "" {
			if _, ok := given[pair.Name]; !ok {
				return nil, invalidf("%s needs %s beside it", name, pair.Name)
			}
			return nil, nil
		}
	}
	if f.generic != "" {
		objectType, _ := given[f.generic+"_type"].(string)
		if raw != nil && objectType == "" {
			return nil, invalidf("%s needs %s_type beside it", name, f.generic)
		} else if raw != nil {
			raw = map[string]any{objectType: byID(raw)}
		}
		return p.genericValue(ctx, f.generic, raw)
	}
	if base, ok := strings.CutSuffix(name, "_id"); !known && ok { // as the SQL column is named
		f, known = fs.get(base)
		known, raw = known && f.Kind == netbox.KindRef, byID(raw)
	}
	if !known {
		return nil, fs.unknown(name)
	}
	if netbox.ContainsSecret(fs.table.Path, raw) {
		return nil, invalidf("%s holds a secret, which Ferrule neither reads nor writes: set it in NetBox", name)
	}
	v, err := p.convert(ctx, f, raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return state{f.Name: v}, nil
}

func byID(raw any) any {
	if n, ok := raw.(json.Number); ok {
		return map[string]any{"id": n}
	}
	return raw
}

func (p *planner) genericValue(ctx context.Context, name string, raw any) (state, error) {
	if raw == nil {
		return state{name + "_type": {}, name + "_id": {}}, nil
	}
	t, found, err := p.anyObject(ctx, raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return state{name + "_type": {Data: t.ObjectType}, name + "_id": found.value()}, nil
}

func (p *planner) convert(ctx context.Context, f field, raw any) (value, error) {
	switch {
	case f.Kind == netbox.KindList:
		return p.convertList(ctx, f, raw)
	case raw == nil && f.Nullable, raw == "" && f.Nullable && f.Kind != netbox.KindJSON:
		return value{}, nil
	case blank(raw) && f.Kind == netbox.KindText && !f.Required:
		return value{Data: ""}, nil
	case blank(raw) && f.Kind != netbox.KindJSON:
		return value{}, invalidf("it cannot be empty")
	case f.Kind == netbox.KindRef:
		t, err := p.cat.Table(f.Ref)
		if err != nil {
			return value{}, invalidf("NetBox's schema does not say what it refers to, so it cannot be checked")
		}
		found, err := p.object(ctx, t, raw)
		return found.value(), err
	case f.Kind == netbox.KindJSON:
		return value{Data: raw}, nil
	}
	data, err := scalar(f, raw)
	return value{Data: data}, err
}

func (p *planner) convertList(ctx context.Context, f field, raw any) (value, error) {
	data, texts := []any{}, []string(nil)
	for _, item := range asList(raw) {
		v, err := value{Data: item}, error(nil)
		switch one := f; {
		case f.ends():
			t, found, err := p.anyObject(ctx, item)
			if err != nil {
				return value{}, err
			}
			v = value{netbox.Object{"object_type": t.ObjectType, "object_id": number(found.id)}, found.value().Text}
		case f.Ref != "":
			one.Kind, one.Nullable = netbox.KindRef, false
			v, err = p.convert(ctx, one, item)
		case f.Choices != nil:
			one.Kind = netbox.KindText
			v.Data, err = scalar(one, item)
		}
		if err != nil {
			return value{}, err
		}
		if f.refers() && slices.ContainsFunc(data, func(have any) bool { return f.same(have, v.Data) }) {
			continue
		}
		if data = append(data, v.Data); v.Text != "" {
			texts = append(texts, v.Text)
		}
	}
	return value{data, strings.Join(texts, ", ")}, nil
}

func asList(raw any) []any {
	if list, ok := raw.([]any); ok || raw == nil {
		return list
	}
	return []any{raw}
}

// scalar gives a value the type and spelling that NetBox stores.
func scalar(f field, raw any) (any, error) {
	switch raw.(type) {
	case []any, map[string]any:
		return nil, invalidf("it takes one plain value")
	}
	text := strings.TrimSpace(fmt.Sprint(raw))
	if f.Choices != nil && !slices.Contains(f.Choices, text) {
		i := slices.IndexFunc(f.Choices, func(c string) bool { return strings.EqualFold(c, text) })
		if i < 0 {
			return nil, invalidf("%q is not one of %s%s", text, listed(f.Choices, maxListed, ", "), suggest.Hint(text, f.Choices))
		}
		text = f.Choices[i]
	}
	switch f.Kind {
	case netbox.KindInteger:
		n, err := strconv.ParseInt(text, 10, 64)
		return number(n), expected(err, text, "a whole number")
	case netbox.KindReal:
		var n float64
		err := json.Unmarshal([]byte(text), &n)
		return json.Number(strconv.FormatFloat(n, 'f', -1, 64)), expected(err, text, "a number")
	case netbox.KindBoolean:
		b, err := strconv.ParseBool(text)
		return b, expected(err, text, "true or false")
	case netbox.KindDate:
		_, err := time.Parse(time.DateOnly, text)
		return text, expected(err, text, "a date such as 2027-01-31")
	case netbox.KindTime:
		_, err := time.Parse(time.RFC3339, text)
		return text, expected(err, text, "a time such as 2027-01-31T09:00:00Z")
	}
	if n := utf8.RuneCountInString(text); f.MaxLength > 0 && n > f.MaxLength {
		return nil, invalidf("it has %d characters, and NetBox takes %d", n, f.MaxLength)
	}
	switch f.Name {
	case "address", "start_address", "end_address", "prefix":
		if f.MaxLength > 0 {
			break // a contact's postal address
		}
		prefix, err := netip.ParsePrefix(text)
		if err == nil && f.Name == "prefix" && prefix != prefix.Masked() {
			return nil, invalidf("%s has host bits set; did you mean %s?", text, prefix.Masked())
		}
		return prefix.String(), expected(err, text, "an address with a mask length, such as 192.0.2.0/24")
	case "mac_address", "wwn":
		mac, err := net.ParseMAC(text)
		return strings.ToUpper(mac.String()), expected(err, text, "a hardware address")
	case "dns_name":
		text = strings.ToLower(text)
	}
	return text, nil
}

func expected(err error, text, what string) error {
	if err != nil {
		return invalidf("%q is not %s", text, what)
	}
	return nil
}
