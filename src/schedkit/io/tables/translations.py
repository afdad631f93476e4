"""The German, French and Spanish words for the titles that change a plan."""

_WORDS = {
    "duration": "dauer bearbeitungszeit laufzeit durée duree duración duracion",
    "time": "zeit temps tiempo",
    "predecessors": "vorgänger vorgaenger prédécesseur prédécesseurs antécédents predecesora "
    "predecesoras predecesores",
    "successors": "nachfolger successeur successeurs sucesora sucesoras sucesores",
    "quantity": "menge stückzahl quantité qté cantidad",
    "per": "pro je par por",
    "piece": "stück pièce pieza unité unidad",
    "product": "produkt produit producto",
    "family": "familie famille familia",
    "setup time": "rüstzeit",
    "due": "fällig fälligkeit liefertermin stichtag frist échéance vencimiento",
    "speed": "geschwindigkeit vitesse velocidad",
    "experience": "erfahrung expérience experiencia",
    "available": "verfügbar disponible",
    "date": "datum fecha",
    "start": "anfang beginn début comienzo inicio",
    "end": "ende fin",
}
ENGLISH = {word: english for english, words in _WORDS.items() for word in words.split()}
"""Each foreign word, in lower case, with the English that stands in for it."""
