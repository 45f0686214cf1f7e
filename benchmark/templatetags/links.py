"""Addresses of pages, for the rows of long tables. Elsewhere, use Django's own `url` tag."""

from django import template

from benchmark.pages.base.links import cached_reverse, submission_url

register = template.Library()
register.simple_tag(cached_reverse, name="cached_url")
register.filter(submission_url)
