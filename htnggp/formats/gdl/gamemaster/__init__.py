"""The dialect of Stanford's Gamemaster site, translated to GDL. `translation` lists the stages."""
