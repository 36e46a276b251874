#!/bin/sh
# Lists the changed files after each edit.
git status --short
