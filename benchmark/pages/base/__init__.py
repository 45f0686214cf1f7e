"""What all pages are built on: access checks, error pages, links, paging and wording."""
