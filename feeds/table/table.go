// Package table reads the rows of CSV files and XLSX sheets as people save
// them, and the numbers, dates and ids in their cells.
package table
