"""A whole lab in one zip archive, which can be restored to any kind of database and storage.

tables/NAME.jsonl   one JSON array for each row
files/SHA256        each stored file
manifest.json       written last, so that an archive that was cut short has none
"""
