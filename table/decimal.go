package table

import "strconv"

// twoWayCell is a cell such as 1.234 or 1,234, with its value as a decimal.
type twoWayCell struct {
	column, row int
	value       float64
}

// decimals works out a table's decimal mark. The first cell that can be read only
// one way settles it for the whole table.
type decimals struct {
	mark           byte         // zero until settled
	points, commas []twoWayCell // read as decimals for now
}

// After this many cells that read two ways, the usual mark is taken as settled. A
// later cell that shows otherwise is then an error.
const enoughTwoWay = 1000

func usualMark(separator byte) byte {
	if separator == ';' {
		return ','
	}
	return '.'
}

// settle returns a cell's value, or false if its mark contradicts the table's.
func (d *decimals) settle(r reading, at twoWayCell, separator byte) (float64, bool) {
	switch {
	case r.mark == 0 || r.mark == d.mark:
	case d.mark != 0:
		return asThousands(r.value), r.twoWays
	case !r.twoWays, len(d.points)+len(d.commas) >= enoughTwoWay && r.mark == usualMark(separator):
		d.mark = r.mark
	case r.mark == '.' && separator == ',' && len(d.commas) == 0:
		d.mark = '.' // where commas separate cells, no one groups thousands with points
	case r.mark == '.':
		d.points = append(d.points, at)
	default:
		d.commas = append(d.commas, at)
	}
	return r.value, true
}

// stuck reports whether so many cells await the mark that reading should end.
func (d *decimals) stuck() bool { return len(d.points)+len(d.commas) > 1000*enoughTwoWay }

// finish corrects the cells that were read before the mark was settled.
func (d *decimals) finish(t *Table, separator byte) error {
	if d.mark == 0 {
		unusual, mark := d.commas, ","
		if usualMark(separator) == ',' {
			unusual, mark = d.points, "."
		}
		if len(unusual) == 0 {
			return nil
		}
		at := unusual[0]
		text := strconv.FormatFloat(at.value, 'f', 3, 64)
		return t.errorf(t.Line(at.row), `the mark in %s could start decimals or separate thousands; say which is the decimal mark, with --decimal "." or --decimal ","`,
			text[:len(text)-4]+mark+text[len(text)-3:])
	}
	thousands := d.commas
	if d.mark == ',' {
		thousands = d.points
	}
	for _, at := range thousands {
		if c := t.Columns[at.column]; !c.dropped {
			c.Values[at.row] = asThousands(at.value)
		}
	}
	return nil
}
