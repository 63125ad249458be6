"""All that the demo bot says. Like a language model, it has several wordings for each thing."""

PHRASES = {
    "en": {
        "greeting": [
            "Hello! How can I help you today?",
            "Hi there, what can I do for you?",
            "Welcome to customer support. What do you need?",
        ],
        "fallback": [
            "Sorry, I did not get that. I can change your address or look up an order.",
            "I am not sure what you mean. Is it about your address or an order?",
        ],
        "thanks": ["You are welcome!", "Glad to help. Have a good day!"],
        "cancel": ["All right, I have stopped there.", "Fine, let us leave it at that."],
        "handoff": [
            "Of course. I am connecting you with a colleague.",
            "One moment, a colleague will take over.",
        ],
        "faq_hours": [
            "Our team is there Monday to Friday, from 8:00 to 18:00.",
            "You can reach us on weekdays between 8:00 and 18:00.",
        ],
        "faq_returns": [
            "You can return any item within 30 days, free of charge.",
            "Returns are free for 30 days after delivery.",
        ],
        "vague_returns": ["Returns are usually possible for a while after delivery."],
        "ask_address": [
            "Happy to help. What is your new address?",
            "Let us update that. Please tell me your new address.",
            "Sure. I need your new address: street, postcode and city.",
        ],
        "ask_street": ["What are the street and house number of your new address?"],
        "ask_zip": ["What is the postcode of your new address?"],
        "ask_city": ["Which city is your new address in?"],
        "confirm_address": [
            "I have {street}, {zip} {city}. Is that correct?",
            "Shall I change your address to {street}, {zip} {city}?",
            "Just to be sure: {street}, {zip} {city}?",
        ],
        "address_changed": [
            "Done, your address has been changed. Your reference is {reference}.",
            "I have changed your address. The reference is {reference}.",
            "All set: your address is changed, under reference {reference}.",
        ],
        "reference": ["Your reference is {reference}.", "That was {reference}."],
        "no_reference": ["You get a reference as soon as I have changed your address."],
        "ask_order": ["What is your order number?", "Please tell me the order number, like 4711."],
        "order_status": ["Order {order_id} is {status}.", "Your order {order_id} is now {status}."],
        "order_unknown": ["I cannot find order {order_id}. Please check the order number."],
        "status_processing": ["being packed"],
        "status_shipped": ["on its way"],
        "status_delivered": ["delivered"],
        "status_missing": ["on hold"],
    },
    "de": {
        "greeting": ["Hallo! Wie kann ich helfen?", "Guten Tag, was kann ich für Sie tun?"],
        "fallback": [
            "Das habe ich nicht verstanden. Ich kann Adressen ändern und Bestellungen suchen.",
            "Entschuldigung, geht es um Ihre Adresse oder um eine Bestellung?",
        ],
        "thanks": ["Gern geschehen!", "Sehr gern. Einen schönen Tag noch!"],
        "cancel": ["In Ordnung, ich breche hier ab.", "Gut, dann belassen wir es dabei."],
        "handoff": [
            "Gern. Ich verbinde Sie mit unserem Team.",
            "Einen Moment, jemand aus unserem Team übernimmt.",
        ],
        "faq_hours": [
            "Wir sind montags bis freitags von 8:00 bis 18:00 Uhr für Sie da.",
            "Sie erreichen uns werktags zwischen 8:00 und 18:00 Uhr.",
        ],
        "faq_returns": [
            "Sie können jeden Artikel 30 Tage lang kostenlos zurückgeben.",
            "Für die kostenlose Rückgabe haben Sie 30 Tage Zeit.",
        ],
        "vague_returns": ["Eine Rückgabe ist meist noch eine Weile nach der Lieferung möglich."],
        "ask_address": [
            "Gern. Wie lautet Ihre neue Adresse?",
            "Bitte nennen Sie mir Ihre neue Adresse: Straße, Postleitzahl und Ort.",
        ],
        "ask_street": ["Welche Straße und Hausnummer hat Ihre neue Adresse?"],
        "ask_zip": ["Welche Postleitzahl hat Ihre neue Adresse?"],
        "ask_city": ["In welchem Ort liegt Ihre neue Adresse?"],
        "confirm_address": [
            "Ich habe {street}, {zip} {city} notiert. Stimmt das?",
            "Soll ich Ihre Adresse auf {street}, {zip} {city} ändern?",
        ],
        "address_changed": [
            "Erledigt, Ihre Adresse ist geändert. Ihre Vorgangsnummer ist {reference}.",
            "Ich habe Ihre Adresse geändert. Die Vorgangsnummer lautet {reference}.",
        ],
        "reference": ["Ihre Vorgangsnummer ist {reference}.", "Das war {reference}."],
        "no_reference": ["Eine Vorgangsnummer bekommen Sie, sobald Ihre Adresse geändert ist."],
        "ask_order": ["Wie lautet Ihre Bestellnummer?", "Bitte nennen Sie die Bestellnummer."],
        "order_status": [
            "Ihre Bestellung {order_id} ist {status}.",
            "Die Bestellung {order_id} ist inzwischen {status}.",
        ],
        "order_unknown": ["Die Bestellung {order_id} finde ich nicht. Stimmt die Bestellnummer?"],
        "status_processing": ["in Bearbeitung"],
        "status_shipped": ["unterwegs"],
        "status_delivered": ["zugestellt"],
        "status_missing": ["zurückgestellt"],
    },
}

BUTTON_TITLES = {
    "address_change": {"en": "Change my address", "de": "Adresse ändern"},
    "order_status": {"en": "Track my order", "de": "Bestellung verfolgen"},
    "handoff": {"en": "Talk to a human", "de": "Mit einem Menschen sprechen"},
    "affirm": {"en": "Yes", "de": "Ja"},
    "deny": {"en": "No", "de": "Nein"},
}
