package main

import (
	"errors"
	"io"

	"github.com/brink/brink/catalog"
	"github.com/brink/brink/model"
)

// openModel is a variable so that benchmarks can add a model of any size.
var openModel = catalog.Options.Open

// closeModel ends the model's processes, if it has any, and adds a failure to err.
func closeModel(m model.Model, err *error) {
	if closer, ok := m.(io.Closer); ok {
		*err = errors.Join(*err, closer.Close())
	}
}
