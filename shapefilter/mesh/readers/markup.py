"""Small XML documents as trees."""

from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from shapefilter.mesh.model import RefusalError


def xml_tree(text: bytes | bytearray, what: str) -> Element:
    """Tags lose their prefixes. Namespaces are not resolved, so a part of a document will do."""

    def refuse_entities(*_: object) -> None:
        raise RefusalError(f"{what} declares XML entities, which are not read")

    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = lambda tag, values: builder.start(tag.rpartition(":")[2], values)
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = refuse_entities
    try:
        # Only names and notes are not ASCII, and programs write those in any encoding.
        parser.Parse(text.decode(errors="replace").lstrip(), True)
    except expat.ExpatError as error:
        problem = expat.ErrorString(error.code)
        raise RefusalError(f"it is truncated or damaged: {what} has bad XML ({problem})") from None
    return builder.close()
