package vecfile

import (
	"bytes"
	"math"
	"regexp"
	"strconv"
	"strings"
)

var (
	// dressedParts are a sign, a currency, a sign, the digits, a unit and a sign.
	dressedParts = pattern(`^([-+(]?)([$€£¥]?\pZ?)(-?)(\d(?:[\d,.'’\pZ]*\d)?)(\pZ?[%$€£]?)([-)]?)$`)
	// groupedDigits has, for each decimal mark, digits in threes with the first separator picked out.
	groupedDigits = map[byte]func() *regexp.Regexp{
		'.': pattern(`^[1-9]\d{0,2}([,'’\pZ])\d{3}([,'’\pZ]\d{3})*(\.\d+)?$`),
		',': pattern(`^[1-9]\d{0,2}([.'’\pZ])\d{3}([.'’\pZ]\d{3})*(,\d+)?$`),
	}
)

// A dress is what a spreadsheet's format puts around and among a number's digits.
type dress struct{ before, group, after string }

// undress returns the plain number in a cell such as $1,200.50 or 12 %, or else the cell.
func undress(cell []byte, mark byte) ([]byte, dress) {
	parts := dressedParts().FindSubmatch(cell)
	if parts == nil {
		return cell, dress{}
	}
	digits, d := parts[4], dress{before: string(parts[2]), after: string(parts[5])}
	if grouped := groupedDigits[mark]().FindSubmatch(digits); grouped != nil {
		d.group = string(grouped[1])
		digits = bytes.ReplaceAll(digits, grouped[1], nil)
	}
	if strings.ContainsAny(string(parts[1])+string(parts[3])+string(parts[6]), "-(") {
		digits = append([]byte("-"), digits...)
	}
	return digits, d
}

// bareNumber undresses a cell as far as can be done before the decimal mark is known.
func bareNumber(cell []byte) []byte {
	parts := dressedParts().FindSubmatch(cell)
	if parts == nil {
		return cell
	}
	for _, mark := range []byte(".,") {
		if plain, d := undress(cell, mark); d.group != "" && !maybeGrouped().Match(parts[4]) {
			return plain
		}
	}
	return parts[4]
}

// readNumber reads a finite number, plain or dressed.
func readNumber(cell []byte, mark byte) (float64, bool) {
	value, err := strconv.ParseFloat(numeral(cell, mark), 64)
	if err != nil {
		plain, _ := undress(cell, mark)
		value, err = strconv.ParseFloat(numeral(plain, mark), 64)
	}
	return value, err == nil && math.Abs(value) <= math.MaxFloat64
}

// A numberStyle is how a column's numbers are written.
type numberStyle struct {
	dress
	seen         bool
	quoted       bool
	fewest, most int // decimal places
	least, great float64
}

var plainBytes = byteSet("0123456789+-eE")

func (n *numberStyle) learn(typed, cell []byte, value float64, mark byte) {
	for _, c := range cell {
		if !plainBytes[c] && c != mark {
			var d dress
			if cell, d = undress(cell, mark); n.group == "" {
				n.dress = d
			}
			break
		}
	}
	exponent := 0
	if e := bytes.IndexAny(cell, "eE"); e >= 0 {
		exponent, _ = strconv.Atoi(string(cell[e+1:]))
		cell = cell[:e]
	}
	_, fraction, _ := bytes.Cut(cell, []byte{mark})
	places := max(len(fraction)-max(exponent, -400), 0)
	if !n.seen {
		n.seen, n.quoted, n.fewest, n.least, n.great = true, bytes.HasSuffix(typed, []byte(`"`)), places, value, value
	}
	n.fewest, n.most, n.least, n.great = min(n.fewest, places), max(n.most, places), min(n.least, value), max(n.great, value)
}

// format writes a value with the column's decimal places, but with no more than a guess can mean.
func (n *numberStyle) format(value float64, d dialect, mark byte) string {
	places := n.most
	if span := n.great - n.least; span > 0 {
		places = int(min(float64(places), max(6-math.Floor(math.Log10(span)), float64(min(n.fewest, 6)))))
	}
	text := strconv.FormatFloat(math.Abs(value), 'f', places, 64)
	whole, fraction, _ := strings.Cut(text, ".")
	for len(fraction) > n.fewest && fraction[len(fraction)-1] == '0' {
		fraction = fraction[:len(fraction)-1]
	}
	for at := len(whole) - 3; at > 0 && n.group != ""; at -= 3 {
		whole = whole[:at] + n.group + whole[at:]
	}
	negative := value < 0 && strings.Trim(text, "0.") != ""
	if len(text) > 24 {
		whole, fraction, _ = strings.Cut(strconv.FormatFloat(math.Abs(value), 'e', 6, 64), ".")
	}
	if text = n.before + whole; fraction != "" {
		text += string(mark) + fraction
	}
	if text += n.after; negative {
		text = "-" + text
	}
	if n.quoted && n.group != string(d.delimiter) && mark != d.delimiter || !d.spaced() && strings.IndexByte(text, d.delimiter) >= 0 {
		text = `"` + text + `"`
	}
	return text
}
